// Gathers photos, shrinks them, and sends the form without leaving the page, so that a
// failed upload loses nothing. Without this script the form posts as it is.

const form = document.getElementById("upload");
const words = form.dataset;
const gallery = document.getElementById("gallery");
const previews = form.querySelector(".previews");
const sendButton = document.getElementById("send");
const progress = document.getElementById("progress");
const trouble = document.getElementById("trouble");
const sendLabel = sendButton.textContent;

const SMALL_ENOUGH_BYTES = 600_000;
const STALLED_AFTER_MS = 60_000;

// Preview element -> a promise of the file to send.
const photos = new Map();
// One photo is decoded at a time, since a cheap phone has no memory for five.
let shrinking = Promise.resolve();

async function shrink(file) {
  if (file.size <= SMALL_ENOUGH_BYTES) return file;
  try {
    const bitmap = await createImageBitmap(file);
    const scale = Math.min(1, words.longestSide / Math.max(bitmap.width, bitmap.height));
    const canvas = document.createElement("canvas");
    canvas.width = Math.round(bitmap.width * scale);
    canvas.height = Math.round(bitmap.height * scale);
    const pen = canvas.getContext("2d");
    pen.fillStyle = "white"; // JPEG has no transparency.
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    bitmap.close();
    const jpeg = await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.88));
    return jpeg.size < file.size ? new File([jpeg], file.name, { type: jpeg.type }) : file;
  } catch {
    return file; // The server reads formats that this browser cannot, such as HEIC.
  }
}

function showTrouble(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

function photosChanged() {
  form.classList.toggle("has-photos", photos.size > 0);
  sendButton.textContent = sendLabel;
  showTrouble("");
}

function addPhoto(file) {
  const preview = document.getElementById("preview").content.firstElementChild.cloneNode(true);
  const image = preview.querySelector("img");
  preview.querySelector(".file-name").textContent = file.name;
  preview.querySelector("button").addEventListener("click", () => {
    photos.delete(preview);
    URL.revokeObjectURL(image.src);
    preview.remove();
    photosChanged();
  });
  image.addEventListener("load", () => (image.hidden = false));
  shrinking = shrinking.then(() => shrink(file));
  shrinking.then((small) => (image.src = URL.createObjectURL(small)));
  photos.set(preview, shrinking);
  previews.append(preview);
}

function addFiles(files) {
  if (sendButton.disabled || !files.length) return;
  // Some systems give HEIC files no type.
  const images = [...files].filter((file) => /^(image\/|application\/octet-stream|$)/.test(file.type));
  const room = words.maxPhotos - photos.size;
  images.slice(0, room).forEach(addPhoto);
  photosChanged();
  if (images.length > room) showTrouble(words.tooMany);
  else if (images.length < files.length) showTrouble(words.notPhoto);
}

// Without a share, the bar shows only that something is going on.
function showProgress(message, share) {
  const bar = progress.querySelector("progress");
  progress.querySelector("p").textContent = message;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

function setBusy(busy) {
  sendButton.disabled = busy;
  previews.inert = busy;
  progress.hidden = !busy;
}

// XMLHttpRequest, because fetch cannot report an upload's progress.
function post(body) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    let watchdog;
    const stillAlive = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => request.abort(), STALLED_AFTER_MS);
    };
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      stillAlive();
      if (loaded < total) showProgress(words.sending, loaded / total);
      else showProgress(words.looking);
    });
    request.addEventListener("loadend", () => {
      clearTimeout(watchdog);
      resolve(request.response);
    });
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.send(body);
    stillAlive();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!photos.size) return showTrouble(words.none);
  showTrouble("");
  setBusy(true);
  showProgress(words.sending, 0);
  const body = new FormData(form);
  for (const file of await Promise.all(photos.values())) body.append("photos", file);
  const answer = await post(body);
  if (answer?.location) return location.assign(answer.location);
  setBusy(false);
  sendButton.textContent = words.retry;
  showTrouble(answer?.error?.message ?? words.failed);
});

// The Back button can bring this page back just as it was left.
window.addEventListener("pageshow", () => setBusy(false));

for (const button of form.querySelectorAll("[data-opens]")) {
  const input = document.getElementById(button.dataset.opens);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    addFiles(input.files);
    input.value = "";
  });
}
document.addEventListener("paste", (event) => addFiles(event.clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dropping");
});
document.addEventListener("dragleave", () => form.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  form.classList.remove("dropping");
  if (event.dataTransfer.files.length) event.preventDefault();
  addFiles(event.dataTransfer.files);
});

form.addEventListener("change", () => {
  for (const hint of form.querySelectorAll("[data-crop]")) {
    hint.hidden = hint.dataset.crop !== form.elements.crop.value;
  }
});

// On a slow connection, photos may have been chosen before this script arrived.
addFiles(gallery.files);
gallery.value = "";
gallery.required = false;
gallery.removeAttribute("name");
document.getElementById("plain-picker").hidden = true;
document.getElementById("rich-picker").hidden = false;
