"""What every tab of a topic study is drawn from."""

from dataclasses import dataclass
from typing import Any

from signlab.app.dashboard import components
from signlab.app.dashboard.routing import Query
from signlab.app.links import link
from signlab.app.store import Store
from signlab.models.topics import text as topic_text
from signlab.models.topics.report import Result, TopicReport, leader


@dataclass(frozen=True)
class View:
    store: Store
    report: TopicReport
    query: Query

    def link(self, **changes: object) -> str:
        return link("topics", self.report.id, **{**self.query, **changes})

    def pick(self, results: list[Result]) -> tuple[Result, Any]:
        """The result that the address chooses, by default the leader, and the control that changes it."""
        named = {f"{result.architecture}.{result.features}": result for result in results}
        chosen = named.get(self.query.get("detector", "")) or leader(results)
        several = len({result.features for result in results}) > 1
        labels = {key: topic_text.label(r) if several else topic_text.name(r.architecture) for key, r in named.items()}
        control = components.choice(
            "Detector",
            labels,
            f"{chosen.architecture}.{chosen.features}",
            lambda key: self.link(detector=key, job=None),
        )
        return chosen, control

    @property
    def test_videos(self) -> str:
        return f"{self.report.videos['test']} {'constructed ' * self.report.constructed}test videos"
