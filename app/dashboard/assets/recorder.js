// Recording one sign with the camera. It needs no Dash.
(() => {
  const COUNTDOWN = 3; // seconds, to get both hands off the keyboard
  const pause = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));

  // Resolves to the file, or to null if the page is left meanwhile. `status` is given a text to show.
  async function record(preview, seconds, status, isHere = () => true) {
    if (!navigator.mediaDevices) throw new Error("Browsers offer the camera only on localhost or over HTTPS.");
    status("Waiting for the camera…");
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } }).catch((error) => {
      throw new Error(`The camera cannot be used (${error.message}). Allow it for this page, or upload a video.`);
    });
    const isWanted = () => preview.isConnected && isHere();
    async function count(from, text) {
      for (let left = from; left > 0 && isWanted(); left--) {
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
      const time = new Date().toTimeString().slice(0, 8).replaceAll(":", "."); // so that people can tell recordings apart
      return isWanted() ? new File([video], `Recording ${time}.${video.type.includes("mp4") ? "mp4" : "webm"}`) : null;
    } finally {
      for (const track of stream.getTracks()) track.stop();
      preview.srcObject = null;
      delete preview.dataset.state;
    }
  }

  window.signlab = Object.assign(window.signlab || {}, { record });
})();
