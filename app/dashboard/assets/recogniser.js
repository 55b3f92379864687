// A recogniser's camera and upload. The files go straight to the API, and the page then follows the job.
(() => {
  const videos = new Map(); // "job/file name": a local address. The server keeps no video, so only this tab can show it.
  let busy = false;

  const part = (name) => document.getElementById(`capture-${name}`);

  function status(text) {
    if (part("status")) window.dash_clientside.set_props("capture-status", { children: text });
  }

  // No files if the page is left meanwhile.
  async function record(card) {
    const address = card.dataset.recogniser;
    const file = await window.signlab.record(part("preview"), +part("seconds").value, status, () => card.dataset.recogniser === address);
    return file ? [file] : [];
  }

  async function ask(card, files) {
    const { recogniser, limit } = card.dataset;
    const named = files.map((file) => [file.name, file]);
    const job = await window.signlab.upload(`${recogniser}/predict/upload`, named, limit, status, { keep: "true" });
    for (const address of videos.values()) URL.revokeObjectURL(address);
    videos.clear();
    for (const file of files) videos.set(`${job.id}/${file.name}`, URL.createObjectURL(file));
    window.signlab.go(`${recogniser}?job=${job.id}`);
  }

  async function run(card, getFiles) {
    if (busy) return;
    busy = true;
    try {
      const files = await getFiles();
      if (files.length) await ask(card, files);
    } catch (error) {
      window.signlab.tell(error.message);
    } finally {
      status("");
      busy = false;
    }
  }

  document.addEventListener("click", ({ target }) => {
    const card = target.closest("#capture");
    if (target.id === "capture-record") run(card, () => record(card));
    if (target.id === "capture-upload") window.signlab.chooseFiles({ multiple: true }, (files) => run(card, () => files));
  });

  // A video that this browser cannot play stays hidden, and its skeleton is still shown.
  new MutationObserver(() => {
    for (const video of document.querySelectorAll("[data-video-of]:not([src])")) {
      const src = videos.get(video.dataset.videoOf);
      if (!src) continue;
      const autoplay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
      Object.assign(video, { src, autoplay, muted: true, loop: true, controls: true, playsInline: true });
      video.onloadeddata = () => video.videoWidth && (video.dataset.playable = "");
    }
  }).observe(document.documentElement, { childList: true, subtree: true });
})();
