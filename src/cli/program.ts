import { Command, Option } from "commander";
import { version } from "../../package.json";
import { AvatarsError } from "../contract/errors.ts";
import { OWNER } from "../contract/names.ts";
import { declareLibrary } from "./declare/library.ts";
import { declareMaking } from "./declare/making.ts";
import { declareService } from "./declare/service.ts";
import { declareSkillCommands } from "./skills/declare.ts";

const EXIT_STATUSES = `
Exit status: 0 done, 1 other failure, 2 bad input, 3 timed out (the batch carries on),
4 needs attention, 5 needs confirmation, 6 already requested, 75 unavailable (the request is kept).`;

/** An agent runs whatever it is shown, so its help leaves this out. */
function ownerOption(): Option {
  const isAgent = process.argv.some((argument) => /^--as(=|$)/.test(argument));
  return new Option("--owner", "act as the owner rather than as an agent").hideHelp(isAgent);
}

function refuseOwnerAsAgent(program: Command): void {
  const { owner, as } = program.opts();
  if (as === undefined || (!owner && as !== OWNER)) return;
  throw new AvatarsError(
    "invalid_request",
    "With --as a command acts as an agent, and so cannot act as the owner too. Leave what only the owner may do to the user, in the studio.",
  );
}

export function createProgram(): Command {
  const program = new Command("avatars")
    .description("Image and video generation for agents: one intent, one bill.")
    .version(version)
    .addOption(ownerOption())
    .option("--as <agent>", "act as an agent that `avatars install` made")
    .addHelpText("after", EXIT_STATUSES)
    .hook("preAction", refuseOwnerAsAgent)
    .exitOverride();
  declareMaking(program);
  declareLibrary(program);
  declareSkillCommands(program);
  declareService(program);
  return program;
}
