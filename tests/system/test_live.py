"""Parts of a page that follow the store, in Chromium."""

from playwright.sync_api import expect

from tests.service import until
from tests.studies.cells import cells_csv


def test_a_late_redraw_of_the_page_before_does_not_replace_this_one(page, service):
    study = service.post("studies/import", content=cells_csv(), params={"name": "Late redraw"})["id"]
    held = []
    page.route(
        "**/_dash-update-component*",
        lambda route: held.append(route) if "study-clock" in route.request.post_data else route.continue_(),
    )
    page.goto(f"/studies/{study}?view=cells")
    until(lambda: page.wait_for_timeout(50) or held, 60)
    asked = held[0].request.post_data_json
    asked["state"][0]["value"]["stamp"] = "before a job ended"
    answer = held[0].fetch(post_data=asked)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Note").fill("Half a thought")
    held[0].fulfill(response=answer)
    page.wait_for_timeout(500)
    expect(page.get_by_label("Note")).to_have_value("Half a thought", timeout=1000)
    page.unroute_all(behavior="ignoreErrors")
