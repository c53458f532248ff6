import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULTS, LIMITS } from "../../contract/limits.ts";
import { commandsOf, counting, numberFrom, withPaging, withTimeout } from "./common.ts";

function listOf(text: string): string[] {
  const labels = text.split(/[,，、]/).flatMap((label) => label.trim() || []);
  if (labels.length === 0) {
    throw new InvalidArgumentError("Give a label or more, such as happy,sad.");
  }
  return labels;
}

const addIds = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(/[,\s]+/).filter(Boolean),
];

/** The baoyu image backend's flags that mean nothing here are taken, so that its callers work. */
const IGNORED = ["--imageApiDialect <dialect>", "--response-format <format>", "--sessionId <id>"];

function withOrder(command: Command): Command {
  for (const flags of [
    ...IGNORED,
    "--reference <file...>",
    "--imageSize <size>",
    "-o, --output <file>",
  ]) {
    command.addOption(new Option(flags).hideHelp());
  }
  return withTimeout(
    command
      .option("-p, --prompt <text>", "what to make; or give files, words or standard input")
      .option("--promptfiles <file...>", "files that hold the prompt")
      .option("--image <file>", "where to save it, in the format that its extension names")
      .option("--ref <file|id...>", "reference pictures")
      .option("-m, --model <model>", "provider/name; see `avatars models`")
      .option("--provider <provider>", "the provider of a bare model name")
      .option("--ar <ratio>", "aspect ratio, such as 16:9")
      .option("--size <size>", "such as 1024x1536, or 1K, 2K or 4K")
      .option("--quality <quality>", "low, normal, medium, high, 2k or 4k")
      .option("--seed <n>", "for models that take one", numberFrom(0, Number.MAX_SAFE_INTEGER))
      .option("--options <json>", "further input for the model")
      .option("--soul <name>", "add this soul's description and references")
      .option("--labels <a,b>", "one task for each label", listOf)
      .option(
        "--n <count>",
        "variations, saved as FILE, FILE-2 and so on",
        numberFrom(1, LIMITS.tasksPerBatch),
      )
      .option("--package <name>", "file the results in this package")
      .option("--again <batch>", "a deliberate new take of that batch")
      .option("--confirm <batch>", "start the plan that this command was answered with")
      .option("--besides <batch...>", "this is a different picture from those batches", addIds)
      .option(
        "--acknowledge <id...>",
        "as the owner, with --again: accept the risk that a reconciliation left",
        addIds,
      )
      .option("--dry-run", "print the price, and send nothing")
      .option("--request-id <id>", "your own id for this request"),
  );
}

export function declareMaking(program: Command): void {
  program.commandsGroup("Making:");
  const making = commandsOf(program, () => import("../commands/generate.ts"));
  withOrder(
    making("generate [words...]", "make pictures; running it again never pays twice", "generate"),
  )
    .option("--batchfile <file>", "a JSON file of tasks")
    .option(
      "--jobs <n>",
      `how many of its tasks run at once (default: ${DEFAULTS.jobs})`,
      counting,
    );
  withOrder(
    making("video [words...]", "make a clip, after confirming its plan", "generate", {
      kind: "video",
    }),
  ).option(
    "--duration <seconds>",
    "its length",
    numberFrom(0.1, LIMITS.clipSeconds, { whole: false }),
  );

  program.commandsGroup("Batches:");
  const looking = commandsOf(program, () => import("../commands/batches.ts"));
  const collecting = commandsOf(program, () => import("../commands/collect.ts"));
  withTimeout(
    looking("status <batch>", "show a batch", "status").option(
      "--wait",
      "wait for it, and exit as generate would",
    ),
  );
  withPaging(
    looking("list", "list your batches", "list").option(
      "--state <state>",
      "planned, in_progress, succeeded or needs_attention",
    ),
  );
  withTimeout(
    collecting("fetch <batch|asset>", "wait for a result and save it, for free", "fetchResult"),
  )
    .option("--image <file>", "where to save it (default: where its command wanted it)")
    .addOption(new Option("-o, --output <file>").hideHelp());
  withTimeout(
    commandsOf(program, () => import("../commands/resume.ts"))(
      "resume",
      "list the kept requests, and finish each as the actor that kept it",
      "resume",
    ),
  ).option("--forget", "drop them instead");
  withTimeout(collecting("confirm <batch>", "start a plan", "confirm"));
  looking("cancel <batch> [task]", "decline, cancel or (as the owner) dismiss", "cancel");
  looking(
    "reconcile <batch> [task]",
    "look for a lost result at its provider, for free",
    "reconcile",
  );
  withTimeout(
    collecting("retry <batch> [task]", "try a task again, or copy its result again", "retry"),
  )
    .option("--attempt <n>", "the attempt to replace (default: the first)", counting)
    .option("--acknowledge <id>", "as the owner, accept the risk that this reconciliation left");
}
