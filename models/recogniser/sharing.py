"""The job behind an ask-only link, and its limits."""

from pydantic import BaseModel

from signlab.models.jobs import JobResult
from signlab.models.recogniser.jobs import Predict

VIDEO_MB = 30  # twelve seconds from a phone's own camera app
VIDEO_FRAMES = 600  # ten seconds at 60 frames a second
VIDEOS_A_MINUTE = 30  # of one link, which a class shares
REQUESTS_A_SECOND = 60  # of one link; a waiting phone asks once a second
WAITING_VIDEOS = 30  # of all links together
ANSWER_SECONDS = 300  # after which a video and its answer go, read or not


class ScoredWord(BaseModel):
    """One word that a sign may be, with its chance if it is one of the recogniser's."""

    word: str
    score: float


class Reply(BaseModel):
    """All that the holder of a link is told: nothing of the examples, their signers or the lab."""

    words: list[ScoredWord] = []  # the best first; none if the video could not be used
    none_of_these: bool = False
    advice: list[str] = []  # in plain words


class Replied(JobResult):
    """A reply, until it is fetched."""

    reply: Reply


class AskByLink(Predict):
    """Name the word in one video that came through an ask-only link."""

    kind, Result = "sharing.reply", Replied  # type: ignore[assignment]

    link: str  # the name of its token
