// The only script that the reader's frame may run. Keys that are pressed in a frame never reach the page around it.
addEventListener("keydown", ({ key }) => key === "Escape" && parent.postMessage("escape", "*"));
