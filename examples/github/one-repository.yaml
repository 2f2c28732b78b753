# Holds an agent on GitHub's MCP server to one repository. Replace acme and widgets, also in the query's pattern.
# Use it for one task (--task FILE), or for good (`scope: FILE` on the agent).
description: Work on acme/widgets, and nothing else
mode: strict

# The arguments that any call may carry. One that is not here is refused, so a new one in a later version is too.
args:
  # These go into the address of a request, where ../ would lead to another repository.
  # With no colon, a pull request's head cannot be a fork's (user:branch) either.
  path: &name {pattern: '/?(\.?[^./\\%?#:][^/\\%?#:]*/?)*'}
  ref: *name
  sha: *name
  tree_sha: *name
  tag: *name
  name: *name
  branch: *name
  from_branch: *name
  head: *name
  base: *name
  files: {fields: {path: *name, content: {any: true}}}

  # A search must start with the repository, and go on with plain words and these filters.
  # Another repo:, an org: or user:, an OR or a bracket would widen it.
  query:
    pattern: 'repo:acme/widgets( +((?i)[a-np-z0-9_][\w.-]*|o([a-qs-z0-9_][\w.-]*)?|or\w[\w.-]*|(is|in|state|label|author|assignee|language|path):[\w./-]+))*'

  issue_number: &number {min: 0}
  pullNumber: *number
  milestone: *number
  page: *number
  perPage: *number
  after: &any {any: true}
  method: *any
  state: *any
  state_reason: *any
  labels: *any
  assignees: *any
  author: *any
  since: *any
  sort: *any
  order: *any
  orderBy: *any
  direction: *any
  recursive: *any
  path_filter: *any
  include_diff: *any
  title: *any
  body: *any
  message: *any
  content: *any
  draft: *any

# What is not here is denied: forks, new repositories, gists, merges, workflows, sub-issues (whose ids
# span repositories), and every tool that takes no owner and repo, such as search_repositories.
tools:
  get_file_contents: &here {args: {owner: acme, repo: widgets}}
  get_repository_tree: *here
  get_commit: *here
  get_tag: *here
  get_label: *here
  get_latest_release: *here
  get_release_by_tag: *here
  list_branches: *here
  list_commits: *here
  list_tags: *here
  list_releases: *here
  list_issues: *here
  issue_read: *here
  list_pull_requests: *here
  pull_request_read: *here

  create_branch: *here
  create_or_update_file: *here
  push_files: *here
  issue_write: *here
  add_issue_comment: *here
  create_pull_request: *here

  # A search is held by its query, whether or not it has an owner and a repo.
  search_issues: &search
    args:
      query: {max_length: 256}
      owner: {equals: acme, optional: true}
      repo: {equals: widgets, optional: true}
  search_pull_requests: *search
  search_code: *search
