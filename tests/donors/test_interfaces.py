"""Donors on the command line and in the browser."""

from playwright.sync_api import expect

from signlab.models.corpus.synthetic import generate
from tests.service import add_corpus, command, command_json


def test_commands_ask_before_they_overwrite_or_delete(service, tmp_path):
    add_corpus(service.store, "typed", generate(4, 4, seed=31))
    remote, file = {"url": service.url}, tmp_path / "donor"
    donor = command_json(tmp_path, "donor", "train", "typed", "--preset", "smoke", "--epochs", 1, **remote)
    assert donor["arm"] == "best (epochs=1)" and donor["synthetic"]
    file.write_text("mine")
    assert "--replace" in command(tmp_path, "donor", "export", donor["id"], file, **remote).stderr
    assert "--yes" in command(tmp_path, "donor", "delete", donor["id"], **remote).stderr
    assert file.read_text() == "mine"
    command_json(tmp_path, "donor", "export", donor["id"], file, "--replace", **remote)
    command_json(tmp_path, "donor", "delete", donor["id"], "--yes", **remote)
    assert command_json(tmp_path, "donor", "import", file, **remote) == donor | {"imported": True}


def test_train_name_download_delete_and_upload(page, service):
    add_corpus(service.store, "clicked", generate(4, 4, seed=32))
    page.goto("/donors?corpus=clicked")
    page.fill("#train-name", "<b>first</b>")
    page.click("summary")
    page.click("#train-preset")
    page.get_by_role("option", name="smoke").click()
    page.fill("#train-settings", "epoch = 1")
    page.click("#train-start")
    expect(page.locator("#train-problem")).to_contain_text("epochs")
    page.fill("#train-settings", "epochs = 1")
    page.click("#train-start")
    expect(row := page.get_by_role("row").filter(has_text="<b>first</b>")).to_contain_text("synthetic")
    row.get_by_role("link", name="<b>first</b>").click()
    page.fill("#donor-name", "second")
    page.click("#donor-save")
    expect(page.locator("h1")).to_have_text("second")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "second.safetensors"
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Donors")
    expect(row := page.get_by_role("row").filter(has_text="second")).to_have_count(0)
    for _ in range(2):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a file").click()
        before = page.url
        chooser.value.set_files(download.value.path())
        page.wait_for_url(lambda url, before=before: url != before)
        expect(page.get_by_text("is ready")).to_be_visible()
    page.go_back()
    page.reload()
    expect(row).to_contain_text("imported")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
