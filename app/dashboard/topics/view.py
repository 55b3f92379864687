"""What every tab of a topic study is drawn from."""

from typing import Any

from signlab.app.dashboard import components
from signlab.app.dashboard.study.view import StudyView
from signlab.models.topics import text as topic_text
from signlab.models.topics.report import TopicReport, TopicResult, leader


class TopicView(StudyView[TopicReport]):
    def pick(self, results: list[TopicResult]) -> tuple[TopicResult, Any]:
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
