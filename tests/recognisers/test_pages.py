"""Recognisers in the browser."""

from playwright.sync_api import expect

from tests.recognisers.made_up import LANGUAGE, as_npz


def test_build_upload_and_teach(page, donor):
    page.goto(f"/recognisers?donor={donor}&corpus=signs")
    page.fill("#build-name", "in the browser")
    page.click("#build-start")
    page.get_by_role("link", name="Try it").click()
    expect(page.locator(".heading")).to_contain_text("synthetic")
    expect(page.get_by_text("on unseen signers")).to_be_visible()

    def upload():
        with page.expect_file_chooser() as chooser:
            page.click("#capture-upload")
        chooser.value.set_files({"name": "a.npz", "mimeType": "application/zip", "buffer": as_npz(LANGUAGE.take([-2]))})

    upload()
    expect(page.locator(".guess")).to_have_count(5)
    expect(page.locator(".answer .player .stages figure:first-child svg")).to_have_count(2)
    page.fill("#teach-word", "<i>new</i>")
    page.click("#teach-start")
    expect(page.get_by_role("link", name="<i>new</i>", exact=True)).to_be_visible()
    upload()
    expect(page.locator("#best-word")).to_have_text("<i>new</i>")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_recording_without_a_signer_is_none_of_these(page, built):
    page.goto(f"/{built}")
    page.click("#capture-record")
    expect(page.locator("#best-word")).to_have_text("None of these")
    expect(page.get_by_text("No hand was found.")).to_be_visible()
    expect(page.locator(".own video")).to_be_visible()
    assert page.evaluate("document.getElementById('capture-preview').srcObject") is None
