// The corpus drop zone. The browser streams the files from disk to the API, past Dash, and then asks for a preview.
(() => {
  let busy = false;
  const zoneOf = (event) => event.target.closest?.(".corpus-drop");
  const isHidden = (path) => path.split("/").some((part) => part.startsWith("."));
  const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20).toLocaleString("en");

  function status(text) {
    if (document.getElementById("upload-status")) window.dash_clientside.set_props("upload-status", { children: text });
  }

  async function filesBelow(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
    const [reader, found] = [entry.createReader(), []];
    // A folder gives its entries a hundred at a time.
    for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
      found.push(await Promise.all(batch.filter((child) => !isHidden(child.name)).map(filesBelow)));
    }
    return found.flat(2);
  }

  function post(path, body, onProgress) {
    return new Promise((done, fail) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.open("POST", `/api/v1/${path}`);
      if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
      request.upload.onprogress = onProgress;
      request.onerror = () => fail(new Error("The upload broke off. Is signlab still running?"));
      request.onload = () =>
        request.status < 300 ? done(request.response) : fail(new Error(request.response?.detail ?? request.statusText));
      request.send(body);
    });
  }

  // `listing` is a promise of [path, file] pairs.
  async function send(zone, listing) {
    if (busy) return;
    busy = true;
    try {
      const files = (await listing).filter(([path]) => !isHidden(path));
      const size = files.reduce((sum, [, file]) => sum + file.size, 0);
      if (!files.length) throw new Error("There are no files in that.");
      if (size > zone.dataset.limit * 2 ** 20) {
        throw new Error(`That is ${megabytes(size)} MB, and an upload may have ${zone.dataset.limit} MB. Send it in parts.`);
      }
      const form = new FormData();
      for (const [path, file] of files) form.append("file", file, path);
      const upload = await post("uploads", form, ({ loaded, total }) =>
        status(`Sending ${megabytes(loaded)} of ${megabytes(total)} MB…`),
      );
      const job = await post("corpora/preview", JSON.stringify({ upload: upload.id }));
      const tops = new Set(files.map(([path]) => path.split("/")[0]));
      const name = zone.dataset.addTo || (tops.size === 1 ? [...tops][0].replace(/\.\w+$/, "") : "");
      const mode = zone.dataset.addTo ? "add" : "update";
      window.signlab.go(`/corpora?${new URLSearchParams({ preview: job.id, name, mode })}`);
    } catch (error) {
      status("");
      window.signlab.tell(error.message);
    } finally {
      busy = false;
    }
  }

  document.addEventListener("click", (event) => {
    const zone = zoneOf(event);
    if (!zone) return;
    const webkitdirectory = event.target.value === "folder";
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, webkitdirectory });
    input.onchange = () => send(zone, [...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.click();
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const zone = zoneOf(event);
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const dropped = [...event.dataTransfer.items]
        .filter((item) => item.kind === "file")
        .map((item) => [item.webkitGetAsEntry(), item.getAsFile()])
        .map(([entry, file]) => (entry ? filesBelow(entry) : [[file.name, file]]));
      send(zone, Promise.all(dropped).then((lists) => lists.flat()));
    });
  }
})();
