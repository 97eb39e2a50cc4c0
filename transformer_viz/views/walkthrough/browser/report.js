// The report: the same walkthrough, with its data in the file, and every head below it.

const player = new Player(document.querySelector(".walkthrough"));
player.root.style.setProperty("--above", `${player.root.offsetTop}px`); // below any edits and warnings
player.load(JSON.parse(document.getElementById("lesson").textContent));
const section = document.getElementById("every-head");
section.style.cssText = player.root.style.cssText; // the colours
new EveryHead(section, player.lesson, player.lesson.everyHead);
