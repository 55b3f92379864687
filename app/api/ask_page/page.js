// Record or choose a video, send it with the token in the page's address, and show the reply.
(() => {
  const SECONDS = 3;
  const part = (id) => document.getElementById(id);
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const status = (text) => (part("capture-status").textContent = text);
  const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")?.trim()}` };
  const megabytes = +document.querySelector("main").dataset.megabytes;
  let unanswered = null; // the video, kept in this page so that a failed send loses nothing

  async function call(path, options) {
    const response = await fetch(`/api/v1/ask${path}`, { headers, ...options }).catch(() => {
      throw new Error("There is no connection. Check your network, then send it again.");
    });
    if (response.ok) return response.json();
    if ([401, 403].includes(response.status)) {
      unanswered = null;
      throw new Error("This link has ended. Ask whoever gave it to you for a new one.");
    }
    throw new Error([404, 422, 429].includes(response.status) ? (await response.json()).detail : "That did not work. Send it again.");
  }

  async function ask(video) {
    if (video.size > megabytes * 2 ** 20) throw new Error("That video is too large. Sign one word, in a few seconds.");
    unanswered = video;
    status("Sending…");
    let asked = await call("", { method: "POST", body: video });
    while (asked.state === "waiting") {
      status(asked.ahead ? `Waiting: ${asked.ahead} before you…` : "Looking at your sign…");
      await new Promise((done) => setTimeout(done, 1000));
      asked = await call(`/${asked.id}`);
    }
    unanswered = null;
    show(asked.reply, video);
  }

  function guess({ word, score }) {
    const row = element("div", { className: "guess" });
    row.append(element("span", { textContent: word }), element("progress", { value: score }), element("b", { textContent: `${Math.round(100 * score)}%` }));
    return row;
  }

  function show({ words, none_of_these: isUnknown, advice }, video) {
    if (!words.length) throw new Error(advice.join(" "));
    part("reply").replaceChildren(
      element("h2", { id: "best-word", textContent: isUnknown ? "Not a sign that I know" : words[0].word }),
      ...advice.map((textContent) => element("div", { className: "notice warning", textContent })),
      ...(isUnknown ? [element("p", { className: "muted", textContent: "These words come nearest." })] : []),
      ...words.map(guess),
    );
    const own = part("own-video");
    URL.revokeObjectURL(own.src);
    Object.assign(own, { hidden: true, autoplay: !matchMedia("(prefers-reduced-motion: reduce)").matches, src: URL.createObjectURL(video) });
    own.onloadedmetadata = () => (own.hidden = !own.videoWidth);
    part("answer").hidden = false;
    part("best-word").scrollIntoView({ block: "nearest" });
  }

  async function run(getVideo) {
    const buttons = document.querySelectorAll("button");
    for (const button of buttons) button.disabled = true;
    for (const id of ["problem", "again", "answer"]) part(id).hidden = true;
    try {
      const video = await getVideo();
      if (video) await ask(video);
    } catch (error) {
      Object.assign(part("problem"), { textContent: error.message, hidden: false });
      part("again").hidden = !unanswered;
    } finally {
      status("");
      for (const button of buttons) button.disabled = false;
    }
  }

  if (!navigator.mediaDevices) {
    // Without HTTPS. A phone's file chooser still offers its own camera.
    part("record").hidden = true;
    Object.assign(part("choose"), { className: "button primary", textContent: "Film or choose a video" });
  }
  part("record").onclick = () => run(() => window.signlab.record(part("capture-preview"), SECONDS, status));
  part("choose").onclick = () => part("file").click();
  part("again").onclick = () => run(() => unanswered);
  part("file").onchange = ({ target }) => {
    const [video] = target.files;
    target.value = ""; // so that the same file can be chosen twice
    run(() => video);
  };
})();
