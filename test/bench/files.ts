// The features that move many or large files.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pictureOfSize } from "../support/pictures.ts";
import { OPENAI } from "../support/requests.ts";
import { OWNER_TOKEN, startService, unique } from "../support/service.ts";
import { interfacesTo } from "./interfaces.ts";
import { figure, heading, table, timed } from "./measure.ts";
import { instantProvider } from "./rigs.ts";

async function measure(count, photoBytes) {
  const provider = await instantProvider(await pictureOfSize(200_000));
  const env = { ...provider.env, AVATARS_MODELS: JSON.stringify({ [OPENAI]: { price_usd: 0 } }) };
  const [service, target] = await Promise.all([startService({ env }), startService()]);
  const [{ cli, client, folder, close }, there] = await Promise.all(
    [service, target].map(({ url }) => interfacesTo(url, OWNER_TOKEN)),
  );
  const labels = Array.from({ length: count }, (_, index) => `label${index}`);
  const photo = await pictureOfSize(photoBytes);
  await writeFile(
    join(folder, "tasks.json"),
    JSON.stringify(labels.map((label) => ({ prompt: unique(), image: `file/${label}.png` }))),
  );
  let asset;
  const steps = {
    "Upload a picture": async () => (asset = await client.assets.upload(photo)),
    "Its first preview": () => client.assets.preview(asset.id),
    "Its next preview": () => client.assets.preview(asset.id),
    "`generate --labels`": () =>
      cli(
        "generate",
        "-m",
        OPENAI,
        "-p",
        "a face",
        "--labels",
        labels.join(),
        "--package",
        "set",
        "--image",
        "set/",
      ),
    "`generate --batchfile --dry-run`": () =>
      cli("generate", "-m", OPENAI, "--batchfile", "tasks.json", "--dry-run"),
    "`generate --batchfile`": () => cli("generate", "-m", OPENAI, "--batchfile", "tasks.json"),
    "The same again, all in place": () =>
      cli("generate", "-m", OPENAI, "--batchfile", "tasks.json"),
    "`package --zip`": () => cli("package", "set", "--zip", "set.zip"),
    "`publish --package`": () => cli("publish", "--package", "set"),
    "`sync`": () => cli("sync", "site"),
    "`sync`, with nothing new": () => cli("sync", "site"),
    "`export`": () => cli("export", "backup"),
    "`import`": () => there.cli("import", join(folder, "backup")),
  };
  const times = {};
  for (const [name, step] of Object.entries(steps)) times[name] = await timed(step);
  await Promise.all([close(), there.close()]);
  await Promise.all([service.stop(), target.stop(), provider.close()]);
  return times;
}

export async function files() {
  heading("Files (ms, once each)");
  const [small, large] = [await measure(10, 2.5e6), await measure(100, 25e6)];
  table(
    ["Feature", "10 pictures; a 2.5 MB upload", "100 pictures; a 25 MB upload"],
    Object.keys(small).map((name) => [name, figure(small[name]), figure(large[name])]),
  );
}
