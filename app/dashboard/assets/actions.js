// Buttons that call the REST API (parts.action), and clicks on a chart's points.
window.signlab = Object.assign(window.signlab || {}, {
  go(address) {
    if (address) window.dash_clientside.set_props("address", { href: address });
    else window.dash_clientside.set_props("reload", { data: Date.now() });
  },

  tell(message) {
    const toast = Object.assign(document.createElement("div"), { className: "toast notice error", role: "alert" });
    toast.textContent = message;
    document.body.append(toast);
    setTimeout(() => toast.remove(), 8000);
  },

  followPoint() {
    const address = window.dash_clientside.callback_context.triggered[0]?.value?.points[0]?.customdata;
    if (typeof address === "string" && /^\/[^/\\]/.test(address)) window.signlab.go(address);
  },
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-request]");
  if (!button) return;
  const request = JSON.parse(button.dataset.request);
  if (request.confirm && !window.confirm(request.confirm)) return;
  button.disabled = true;
  try {
    const response = await fetch(`/api/v1${request.path}`, {
      method: request.method,
      headers: { "Content-Type": "application/json" },
      body: request.body === null ? undefined : JSON.stringify(request.body),
    });
    if (response.ok) window.signlab.go(request.then);
    else window.signlab.tell((await response.json()).detail);
  } catch {
    window.signlab.tell("signlab does not answer. Is it still running?");
  } finally {
    button.disabled = false;
  }
});

// Dash passes over a file that is too large for its upload (parts.upload) without a word.
for (const type of ["change", "drop"]) {
  const check = (event) => {
    const limit = event.target.parentElement?.querySelector(":scope > [data-most-mb]")?.dataset.mostMb;
    const file = (event.dataTransfer ?? event.target).files?.[0];
    if (file?.size > limit * 2 ** 20) window.signlab.tell(`That is over ${limit} MB. The command line takes more.`);
  };
  document.addEventListener(type, check, true);
}
