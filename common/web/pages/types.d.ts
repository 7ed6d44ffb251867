// What the pages read of the API (docs/api.md). Only the type checker sees this file.

type Child = Node|string|false|null|undefined|Child[];

interface PhaseReport {
  tasks: number;
  done: number;
  progress: number;
}

interface Failure {
  attempt: string;
  worker: string;
  cause: string;
  count: number;
  input: string|null;
  log_tail: string;
}

interface Finding {
  problem: string;
  evidence: string;
  advice: string;
  cost_ms: number;
}

interface Job {
  id: string;
  name: string;
  user: string;
  queue: string;
  state: string;
  output: string;
  submitted_ms: number;
  ended_ms: number|null;
  waiting_for: string|null;
  cause: string|null;
  app_masters: number;
  step: number;
  round: number;
  maps?: PhaseReport;
  reduces?: PhaseReport;
  progress?: number;
  input_bytes?: number;
  bytes_per_second?: number;
  counters?: Record<string, Record<string, number|bigint>>;
  failures?: Failure[];
  left_out?: Failure[];
  findings?: Finding[];
}

interface JobSettings {
  program: string;
  settings: Record<string, string>;
  options: Record<string, string>;
}

interface Attempt {
  id: string;
  kind: string;
  task: number;
  step: number;
  round: number;
  worker: string;
  state: string;
  start_ms: number;
  end_ms: number|null;
  progress: number;
  phases: [string, number, number][];
  input: string|null;
  status: string|null;
  cause: string|null;
  bytes: number|null;
  records: number|null;
  heavy_key: string|null;
  heavy_key_records: number|null;
}

interface TimelinePiece {
  now_ms: number;
  columns: string[];
  ended: unknown[][];
  running: unknown[][];
  cursor: number;
  more: boolean;
  final: boolean;
}

/** The end of a log. */
interface LogTail {
  text: string;
  whole: boolean;
}

/** All that a report holds. */
interface Report {
  summary: {job: Job, explanation: {task_ms: Record<string, number>}, settings: JobSettings|null};
  timeline: TimelinePiece[];
  logs: Record<string, LogTail|null>;  // null if there was no room for it
}

interface Totals {
  workers: number;
  slots: number;
  used_slots: number;
  memory_mb: number;
  used_memory_mb: number;
  running_jobs: number;
  queued_jobs: number;
}

interface Viewer {
  name: string;
  role: string;
  expires_ms: number|null;
}

interface WorkerStatus {
  name: string;
  state: string;
  slots: number;
  used_slots: number;
  memory_mb: number;
  used_memory_mb: number;
  app_masters: number;
}

interface QueueStatus {
  name: string;
  running_jobs: number;
  waiting_jobs: number;
  used_cores: number;
  demand_cores: number;
  weight: number;
}

/** A page fills `main`, and keeps it current until `signal` says that the reader has left. */
type Page = (main: HTMLElement, signal: AbortSignal) => Promise<void>;
