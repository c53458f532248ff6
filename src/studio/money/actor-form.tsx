import { useState } from "preact/hooks";
import { DEFAULTS } from "../../contract/limits.ts";
import type { Actor, NewActor } from "../../contract/mod.ts";
import { Checkbox, DialogForm, Select, TextField } from "../ui/mod.ts";

const CONFIRMED_BY: Record<Actor["confirmed_by"], string> = {
  user: "Its user, in the host or in the chat",
  owner: "Only the owner",
  agent: "The agent itself, for unattended work",
};

interface ActorFormProps {
  /** Unset for a new agent. */
  actor?: Actor;
  save: (fields: NewActor) => Promise<unknown>;
  close: () => void;
}

export function ActorForm({ actor, save, close }: ActorFormProps) {
  const [name, setName] = useState(actor?.name ?? "");
  const [budget, setBudget] = useState(String(actor?.daily_budget_usd ?? DEFAULTS.dailyBudgetUsd));
  // A box of its own, so that a field left empty by mistake never means "no limit".
  const [isUnlimited, setUnlimited] = useState(actor?.daily_budget_usd === null);
  const [mayPublish, setMayPublish] = useState(actor?.may_publish ?? false);
  const [confirmedBy, setConfirmedBy] = useState(actor?.confirmed_by ?? "user");
  const submit = () =>
    save({
      name,
      daily_budget_usd: isUnlimited ? null : Number(budget),
      may_publish: mayPublish,
      confirmed_by: confirmedBy,
    });
  return (
    <DialogForm verb={actor ? "Save" : "Add agent"} submit={submit} close={close}>
      {!actor && <TextField label="Name" required value={name} onValue={setName} />}
      {!isUnlimited && (
        <TextField
          label="Daily budget in dollars"
          type="number"
          required
          min={0}
          step="any"
          value={budget}
          onValue={setBudget}
        />
      )}
      <Checkbox checked={isUnlimited} onChecked={setUnlimited}>
        No daily limit
      </Checkbox>
      <Checkbox checked={mayPublish} onChecked={setMayPublish}>
        May change what is public
      </Checkbox>
      <Select
        label="Its plans are confirmed by"
        options={Object.entries(CONFIRMED_BY)}
        value={confirmedBy}
        onValue={(who) => setConfirmedBy(who as Actor["confirmed_by"])}
      />
    </DialogForm>
  );
}
