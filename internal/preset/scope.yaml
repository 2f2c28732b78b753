description: Everyday coding # An edit to this file applies to the next call.
allow: [READ, WebSearch, web_search, google_web_search, Agent, Task, spawn_agent, resume_agent, invoke_agent, SendMessage, send_input, send_message, followup_task, ScheduleWakeup]
protect: ["**/.env*", "**/*.env", "!**/.env*.{example,sample,template,dist}", "!**/{example,sample,process,*.meta}.env", "**/*.{pem,key,p12,pfx,jks,tfstate}", "**/id_{rsa,dsa,ecdsa,ed25519}", "**/{secrets,credentials}.{json,yaml,yml,toml}",
  secrets, "**/secrets/*", "!{src,internal,pkg,lib}/**/secrets/{...,*.{go,rs,java,kt,cs,rb,py,js,ts,tsx}}", "**/.{ssh,aws,gnupg,kube,netrc,npmrc,pypirc,git-credentials}", "~/.{docker,config/gh,config/gcloud}", "**/.git/{hooks,config}"]
tools:
  Bash: &shell # `ambit sets` prints the @sets. Add your own commands beside them.
    args: {command: {command: ["@read", "@edit", "@git", "@build"], paths: ["**"], writes: ["**"], read_only: ["**/.git"]}}
    ask: {command: &any {any: true}} # a push, an unknown command, or a path outside the project
    open: true
  Write: &edit {open: true, args: {file_path: &file {path: ["**", "/**/{.claude,.gemini/tmp/**}/plans/*.md"], except: ["**/.git"]}}} # the project, and the host's plans
  Read: &read {open: true, args: {file_path: &here {path: "**", optional: true}, path: *here}, ask: {file_path: *any, path: *any}} # outside the project: ask
  Glob: {open: true, args: {pattern: *here, path: *here, target_directory: *here}, ask: {pattern: *any, path: *any, target_directory: *any}}
  WebFetch: &fetch {open: true, args: {url: {url: [developer.mozilla.org, docs.python.org, docs.rs, doc.rust-lang.org, go.dev, pkg.go.dev, nodejs.org]}}} # add the sites that you need
  <<: # the same rules for other tools, and under other hosts' names
    - {Edit: *edit, MultiEdit: *edit, NotebookEdit: {args: {notebook_path: *file}}, Grep: *read, LS: *read, Monitor: *shell}
    - {PowerShell: &ask {open: true, always_ask: true}, EnterWorktree: *ask, ExitWorktree: *ask, CronCreate: *ask, CronDelete: *ask, Workflow: *ask, save_memory: *ask}
    - {apply_patch: *edit, view_image: *read, write_stdin: {args: {chars: {equals: "", optional: true}}, ask: {chars: *any}}} # Codex
    - {run_shell_command: *shell, write_file: *edit, replace: *edit, read_file: *read, read_many_files: {open: true, args: {include: {path: "**"}}}, web_fetch: *fetch} # Gemini CLI
    - {glob: &list {open: true, args: {dir_path: *here}, ask: {dir_path: *any}}, grep_search: *list, search_file_content: *list, list_directory: *list}
    - {Shell: *shell, StrReplace: *edit, ApplyPatch: *edit, EditNotebook: *edit, Delete: *edit, List: *read} # Cursor
