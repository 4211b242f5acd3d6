// Sends files of debates in pieces, because the corpus is larger than one request may be.

const PIECE_BYTES = 16 * 2 ** 20;
const form = document.getElementById("upload");
const bar = form.querySelector("progress");
const button = form.querySelector("button");
const problem = document.getElementById("upload-error");

async function sendFile(file, number, token, onSent) {
  if (file.size > Number(form.dataset.mostBytes)) {
    throw new Error(`${file.name} is larger than ${form.dataset.mostBytes / 2 ** 20} MB.`);
  }
  for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE_BYTES) {
    const piece = file.slice(offset, offset + PIECE_BYTES);
    const body = new FormData();
    body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
    body.set("token", token);
    body.set("offset", offset);
    body.set("number", number);
    body.set("path", file.webkitRelativePath);
    body.set("piece", piece, file.name);
    const reply = await fetch(form.dataset.pieces, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: "The upload broke off. Reload the page and try again." }));
    if (!reply.token) throw new Error(reply.error);
    token = reply.token;
    onSent(piece.size);
  }
  return token;
}

// Only this script can send a folder, since a plain form loses the files' paths.
const folder = document.getElementById("folder");
folder.closest(".field").hidden = false;
folder.addEventListener("change", () => (form.elements.files.required = !folder.files.length));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const files = [
    ...[...folder.files].filter((file) => !/\/(\.|__MACOSX\/)/.test(file.webkitRelativePath)),
    ...form.elements.files.files,
  ];
  Object.assign(bar, { max: files.reduce((sum, file) => sum + file.size, 1), value: 0 });
  [bar.hidden, button.disabled, problem.hidden] = [false, true, true];
  try {
    let token = "";
    for (const [number, file] of files.entries()) {
      token = await sendFile(file, number, token, (bytes) => (bar.value += bytes));
    }
    const field = { type: "hidden", name: "token", value: token };
    form.append(Object.assign(document.createElement("input"), field));
    form.elements.files.disabled = true;
    form.submit();
  } catch (error) {
    problem.textContent = error.message;
    [bar.hidden, button.disabled, problem.hidden] = [true, false, false];
  }
});
