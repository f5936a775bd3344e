// The timed half of language.py.
import { writeFileSync } from "node:fs";
import { getLlama } from "node-llama-cpp";

const TEXT = "Paris is the capital of France. Berlin is the capital of Germany. Rome is the capital of";
const [modelPath, mode] = process.argv.slice(2);
const isPrompt = mode === "prompt";
const [prompts, promptTokens, tokensEach] = isPrompt ? [3, 16, 1] : [1, 1, 12];

const llama = await getLlama({ gpu: "vulkan", build: "never", skipDownload: true });
const start = performance.now();
const model = await llama.loadModel({ modelPath, gpuLayers: isPrompt ? 5 : "max" });
const context = await model.createContext({ contextSize: 256, threads: 1 });
const sequence = context.getSequence();
const prompt = model.tokenize(TEXT).slice(-promptTokens);

/** @type {number[]} */
const tokens = [];
/** @type {number[]} When each token came. */
const times = [];
for (let done = 0; done < prompts; done++) {
  await sequence.clearHistory();
  for await (const token of sequence.evaluate(prompt, { temperature: 0 })) {
    times.push(performance.now());
    tokens.push(token);
    if (tokens.length % tokensEach === 0) break;
  }
}

// Later tokens may follow a near tie.
writeFileSync("result.json", JSON.stringify(tokens.slice(0, 2)));
const frame = (times[times.length - 1] - times[1]) / (times.length - 2);
console.log("RESULT", JSON.stringify({ frame, first: times[0] - start }));
process.exit(0);
