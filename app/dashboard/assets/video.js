// Starts each kept video (players.video). Dash cannot set playsInline, without which an iPhone goes to full screen.
new MutationObserver(() => {
  for (const video of document.querySelectorAll("video[data-video]")) {
    if (video.getAttribute("src") === video.dataset.video) continue;
    const autoplay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    Object.assign(video, { autoplay, muted: true, loop: true, controls: true, playsInline: true, src: video.dataset.video });
  }
}).observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["data-video"] });
