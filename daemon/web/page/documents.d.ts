// The API's replies, as docs/commands.md and docs/web.md describe them, and as far as the page reads them.

interface Dated { bizdate: string; state: string }
interface Instance extends Dated { node: string; reason: string; hint: string; late: boolean; provisional: boolean }
interface Tally { nodes: number; names: string[] }
interface Cause {
  kind: string; title: string; reason: string; hint: string; mend: string; first_date: string; last_date: string;
  struck: Tally; retrying: Tally; blocked: Tally;
}
interface Notice { node: string | null; message: string; hint: string }
interface GridRow {
  node: string; kind: string; recurrence: string; states: string; rows: number | null;
  unfinished?: Dated; once?: Dated;
}
interface Grid { dates: string[]; nodes: GridRow[]; legend: Record<string, string>; today: string; notices: Notice[] }
interface DagNode { node: string; kind: string; from: string; to: string; schedule: string; parents: number[] }
interface Receipt {
  action: string; schema: string; table: string; partition: [string, string][]; rows: number;
  counts: Record<string, number>; read_at: string; published_at: string; job_hash: string; sql?: string;
  history?: boolean; provisional?: boolean; late?: boolean; forced?: boolean;
}
interface Run extends Dated {
  run: number; node: string; trigger: string; reason: string; rows: number | null; started_at: string;
  seconds: number | null; receipts?: Receipt[];
}
interface Change { configuration: string; revision: string; running: Run[] }

interface Replies {
  grid: Grid;
  dag: { nodes: DagNode[] };
  why: { instances: Instance[]; causes: Cause[] };
  history: { runs: Run[] };
  logs: { log: string; file: string; truncated: boolean };
  "rerun-preview": { instances: { node: string; bizdate: string }[]; left_alone: Instance[] };
  rerun: { instances: Instance[] };
  cancel: { instances: Instance[] };
  pause: { descendants: string[] };
  resume: { descendants: string[] };
}
