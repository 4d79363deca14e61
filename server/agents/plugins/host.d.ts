// The installer writes these two at the top of a plugin.
declare const COMMAND: string;
declare const TOOL: string;

// The little that the plugins use of Node.js or Bun.
declare const process: { pid: number };
declare module "node:child_process" {
  interface Emitter {
    on(event: string, listener: () => void): void;
  }
  export function spawn(
    command: string,
    options: { shell: boolean; stdio: string[]; timeout: number },
  ): Emitter & { stdin: Emitter & { end(text: string): void } };
}
