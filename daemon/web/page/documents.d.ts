// The API's replies, as docs/commands.md describes them, and as far as the page reads them.

interface Dated { bizdate: string; state: string }
interface Instance extends Dated { node: string; reason: string; hint: string; late: boolean; provisional: boolean }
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
  status: { instances: Instance[]; counts: Record<string, number> };
  why: { instances: Instance[] };
  history: { runs: Run[] };
  logs: { log: string; file: string; truncated: boolean };
  "rerun-preview": { instances: { node: string; bizdate: string }[]; left_alone: Instance[] };
  rerun: { instances: Instance[] };
  cancel: { instances: Instance[] };
  pause: { descendants: string[] };
  resume: { descendants: string[] };
}
