description: Everyday coding # An edit to this file applies to the next call.
allow: [READ, WebSearch, web_search, google_web_search, Agent, Task, spawn_agent, resume_agent, invoke_agent, SendMessage, send_input, send_message, followup_task, ScheduleWakeup]
protect: ["**/.env*", "**/?*.env", "!**/.env.{example,sample,template}", "!**/{process,*.meta}.env", "**/*.{pem,key,p12,pfx,jks,tfstate}", "**/id_{rsa,dsa,ecdsa,ed25519}", secrets, "**/secrets/*",
  "**/{secrets,credentials}.{json,yaml,yml,toml}", "**/.{ssh,aws,gnupg,kube,netrc,npmrc,pypirc,git-credentials}", "~/.{docker,config/gh,config/gcloud}", "**/.git/{hooks,config}"]
tools:
  Bash: &shell # `ambit sets` prints the @sets. Add your own commands beside them.
    args: {command: {command: ["@read", "@edit", "@git", "@build"], paths: ["**"], writes: ["**"], read_only: ["**/.git"]}}
    ask: {command: {any: true}} # a push, an unknown command, or a path outside the project
    open: true
  Write: &edit {args: {file_path: &here {path: ["**", "/**/{.claude,.gemini/tmp/**}/plans/*.md"], except: ["**/.git"], optional: true}, path: *here, notebook_path: *here, target_notebook: *here}}
  Read: &read {open: true, args: {file_path: *here, path: *here, dir_path: *here, include: *here}, ask: {file_path: &any {any: true}, path: *any, dir_path: *any, include: *any}} # outside the project: ask
  Glob: &list {open: true, args: {pattern: *here, path: *here, dir_path: *here, target_directory: *here}, ask: {pattern: *any, path: *any, dir_path: *any, target_directory: *any}}
  WebFetch: &fetch {args: {url: {url: [developer.mozilla.org, docs.python.org, docs.rs, doc.rust-lang.org, go.dev, pkg.go.dev, nodejs.org]}}} # add the sites that you need
  <<: # the same rules for other tools, and under other hosts' names
    - {Edit: *edit, MultiEdit: *edit, NotebookEdit: *edit, NotebookRead: *read, Grep: *read, LS: *list, Monitor: *shell, PowerShell: &ask {open: true, always_ask: true}, EnterWorktree: *ask, ExitWorktree: *ask, CronCreate: *ask, CronDelete: *ask, Workflow: *ask}
    - {apply_patch: *edit, view_image: *read, write_stdin: {args: {chars: {equals: "", optional: true}}, ask: {chars: *any}}} # Codex
    - {run_shell_command: *shell, write_file: *edit, replace: *edit, read_file: *read, read_many_files: *read, grep_search: *read, search_file_content: *read, glob: *list, list_directory: *list, web_fetch: *fetch, save_memory: *ask} # Gemini CLI
    - {Shell: *shell, StrReplace: *edit, EditNotebook: *edit, ApplyPatch: *edit, Delete: *edit, List: *list} # Cursor
