// A recogniser's camera and upload. The files go straight to the API, and the page then follows the job.
(() => {
  const COUNTDOWN = 3; // seconds, to get both hands off the keyboard
  const videos = new Map(); // "job/file name": a local address. The server keeps no video, so only this tab can show it.
  let busy = false;

  const part = (name) => document.getElementById(`capture-${name}`);
  const pause = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));

  function status(text) {
    if (part("status")) window.dash_clientside.set_props("capture-status", { children: text });
  }

  // No files if the page is left meanwhile.
  async function record(card) {
    if (!navigator.mediaDevices) throw new Error("Browsers offer the camera only on localhost or over HTTPS.");
    const [preview, seconds, address] = [part("preview"), +part("seconds").value, card.dataset.recogniser];
    status("Waiting for the camera…");
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } }).catch((error) => {
      throw new Error(`The camera cannot be used (${error.message}). Allow it for this page, or upload a video.`);
    });
    const isHere = () => preview.isConnected && card.dataset.recogniser === address;
    async function count(from, text) {
      for (let left = from; left > 0 && isHere(); left--) {
        status(text(left));
        await pause(1);
      }
    }
    try {
      Object.assign(preview, { srcObject: stream, playsInline: true }).dataset.state = "ready";
      preview.scrollIntoView({ block: "nearest" });
      await count(COUNTDOWN, (left) => `Get ready: ${left}`);
      const recorder = new MediaRecorder(stream);
      const recorded = new Promise((done) => (recorder.ondataavailable = ({ data }) => done(data)));
      recorder.start();
      preview.dataset.state = "recording";
      await count(seconds, (left) => `Sign now: ${left} s left`);
      recorder.stop();
      const video = await recorded;
      return isHere() ? [new File([video], `recording.${video.type.includes("mp4") ? "mp4" : "webm"}`)] : [];
    } finally {
      for (const track of stream.getTracks()) track.stop();
      preview.srcObject = null;
      delete preview.dataset.state;
    }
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
