"use strict";

// `node --require tilepipe/register` selects the driver for a program that knows nothing of it.
require("./index.cjs").select();
