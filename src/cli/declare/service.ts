import { type Command, Option } from "commander";
import { DEFAULTS } from "../../contract/limits.ts";
import { CONFIRMERS } from "../../contract/states.ts";
import { commandsOf, counting, numberFrom } from "./common.ts";

const dollars = numberFrom(0, 1_000_000, { whole: false });

function withRights(command: Command): Command {
  return command
    .option("--budget <usd>", 'dollars for each UTC day, or "none"', (text) =>
      text === "none" ? text : dollars(text),
    )
    .option("--may-publish", "let it change what is public")
    .option("--no-may-publish", "do not")
    .addOption(
      new Option("--confirmed-by <who>", "who starts its plans (default: user)").choices(
        CONFIRMERS,
      ),
    );
}

export function declareService(program: Command): void {
  program.commandsGroup("Service:");
  program
    .command("serve")
    .description("run the service on this machine")
    .option("--port <port>", "on 127.0.0.1", numberFrom(0, 65_535), DEFAULTS.port)
    .option("--state <folder>", "where it keeps everything (default: state in AVATARS_HOME)")
    .action(async (options) => (await import("../commands/serve.ts")).serve(options));
  commandsOf(program, () => import("../commands/login.ts"))(
    "login <url>",
    "use another service from now on",
    "login",
  ).option("--token <token>", "by default it is asked for, or read from standard input");
  commandsOf(program, () => import("../commands/doctor.ts"))(
    "doctor",
    "check the service, the token and each provider, for free",
    "doctor",
  );

  commandsOf(program, () => import("../commands/mcp.ts"))(
    "mcp",
    "serve ImageGen and VideoGen to an MCP host, over stdio",
    "mcp",
  );

  commandsOf(program, () => import("../commands/export.ts"))(
    "export <folder>",
    "as the owner, back up the whole installation, or bring its backup up to date",
    "exportBackup",
  );
  commandsOf(program, () => import("../commands/import.ts"))(
    "import <folder>",
    "as the owner, load a backup into a service that is still empty",
    "importBackup",
  );

  const loadAccounts = () => import("../commands/accounts.ts");
  const accounts = commandsOf(program, loadAccounts);
  accounts("models", "list the models and their prices", "models");
  accounts("spend", "show what is spent and reserved", "spend").option(
    "--days <n>",
    "how far back (default: 30)",
    counting,
  );

  const actor = commandsOf(
    program.command("actor").description("as the owner, manage agents and their tokens"),
    loadAccounts,
  );
  actor("list", "list the agents", "listActors");
  withRights(actor("add <name>", "add an agent, and print its token", "addActor").alias("create"));
  withRights(actor("set <name>", "change an agent's budget or rights", "changeActor"));
  actor("token <name>", "replace an agent's token", "rotateToken");
  actor("revoke <name>", "revoke an agent's token", "revokeActor");
}
