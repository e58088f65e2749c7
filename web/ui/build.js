// Builds src into dist, which the Go binary embeds. With --check it only fails if dist is stale.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: [{ in: "src/main.tsx", out: "app" }, { in: "src/styles/app.css", out: "app" }, "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  lineLimit: 500,
  legalComments: "none",
  metafile: true,
  write: false,
});

/** The licences of the bundled packages, which ask to travel with their code. */
function licences() {
  const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      return `${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
    })
    .join(`\n${"-".repeat(80)}\n\n`);
}

const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
files.set("licences.txt", licences());

if (process.argv.includes("--check")) {
  const committed = new Map(readdirSync("dist").map((name) => [name, readFileSync(`dist/${name}`, "utf8")]));
  const stale = [...new Set([...files.keys(), ...committed.keys()])].filter((name) => files.get(name) !== committed.get(name));
  if (stale.length > 0) {
    console.error(`web/ui/dist is stale (${stale.join(", ")}); run "make ui" and commit the result`);
    process.exitCode = 1;
  }
} else {
  rmSync("dist", { recursive: true, force: true });
  mkdirSync("dist");
  for (const [name, text] of files) writeFileSync(`dist/${name}`, text);
}
