// The page reads without this script, which adds the filter and opens the finding behind a link.
const filter = document.getElementById("filter");
const rows = [...document.querySelectorAll("#patterns tbody tr")];

filter.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matching").value = filter.value ? `${shown} of ${rows.length}` : "";
});
document.getElementById("filtering").hidden = false;

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link) document.querySelector(link.hash).closest("details").open = true;
});
