// Appended to a timeline page: points at everything, presses the controls, and
// writes down what it saw.
{
  const seen = [];
  const canvas = document.querySelector("section canvas");
  const tip = document.getElementById("tip");
  seen.push(`panels: ${document.querySelectorAll("section").length}`);
  seen.push(`foreign elements: ${document.querySelectorAll("img, #x").length}`);
  seen.push(`resources: ${performance.getEntriesByType("resource").length}`);
  seen.push(`text: ${document.querySelector("main").textContent}`);

  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let blue = 0;
  for (let i = 0; i < data.length; i += 4) blue += data[i] === 0 && data[i + 1] === 0x72 && data[i + 2] === 0xb2;
  seen.push(`acting pixels: ${blue}`);

  const tips = new Set();
  const box = canvas.getBoundingClientRect();
  for (let y = 0; y < box.height; y += 9) {
    for (let x = 0; x < box.width; x += 7) {
      canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: box.left + x, clientY: box.top + y }));
      if (!tip.hidden) tips.add(tip.textContent.split("\n")[0]);
    }
  }
  for (const text of tips) seen.push(`tip: ${text}`);

  seen.push(`view: ${document.body.dataset.view}`);
  document.getElementById("in").click();
  seen.push(`after zooming in: ${document.body.dataset.view}`);
  dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  seen.push(`after panning: ${document.body.dataset.view}`);

  const report = Object.assign(document.createElement("pre"), { id: "seen" });
  report.textContent = seen.map((line) => `seen ${line}\n`).join("");
  document.body.append(report);
}
