// Sends a file to a topic detector. It goes straight to the REST route, because a video outgrows a callback.
(() => {
  const zoneOf = (event) => event.target.closest?.("[data-topics-upload]");

  async function send(zone, file) {
    if (!file || zone.disabled) return;
    const body = new FormData();
    body.append("file", file);
    zone.disabled = true;
    try {
      const response = await fetch(`/api/v1${zone.dataset.topicsUpload}`, { method: "POST", body });
      const answer = await response.json();
      if (response.ok) window.signlab.go(`${zone.dataset.then}&job=${answer.id}`);
      else window.signlab.tell(answer.detail);
    } catch {
      window.signlab.tell("The file could not be sent. Is signlab still running?");
    } finally {
      zone.disabled = false;
    }
  }

  document.addEventListener("click", (event) => {
    const zone = zoneOf(event);
    if (!zone) return;
    const input = Object.assign(document.createElement("input"), { type: "file" });
    input.addEventListener("change", () => send(zone, input.files[0]));
    input.click();
  });
  document.addEventListener("dragover", (event) => {
    if (zoneOf(event)) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    const zone = zoneOf(event);
    if (!zone) return;
    event.preventDefault();
    send(zone, event.dataTransfer.files[0]);
  });
})();
