const search = document.querySelector("#search");
const sections = [...document.querySelectorAll(".cause")].map((section) => ({
  section,
  box: document.querySelector(`#show-${section.id}`),
  rows: [...section.querySelectorAll("tbody tr")].map((row) => [row, row.textContent.toLowerCase()]),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const { section, box, rows } of sections) {
    const before = shown;
    for (const [row, text] of rows) {
      row.hidden = !box.checked || !words.every((word) => text.includes(word));
      shown += row.hidden ? 0 : Number(row.dataset.count);
    }
    section.hidden = shown === before;
  }
  document.querySelector("#shown").textContent = `${shown.toLocaleString("en")} shown`;
}

document.querySelector(".filters").addEventListener("input", filter);
filter();
