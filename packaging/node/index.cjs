"use strict";

const path = require("node:path");

/** @type {string} */
const manifest = path.join(__dirname, "tilepipe_icd.json");

/** @returns {void} */
function select() {
  if (manifest.includes(path.delimiter)) {
    throw new Error(`the Vulkan loader would split ${manifest} at its "${path.delimiter}"; install tilepipe elsewhere`);
  }
  // Loaders before 1.3.207 know only the second name.
  process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = manifest;
  delete process.env.VK_LOADER_DRIVERS_SELECT;
  delete process.env.VK_LOADER_DRIVERS_DISABLE;
}

module.exports = { manifest, select };
