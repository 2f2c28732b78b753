# Written from the server's tool reference at that commit. They were not run against the server.
server: github-mcp-server
about: github/github-mcp-server at 0041770
target: repository
groups:
  - action: view
    risk: low
    tools: [get_file_contents, get_repository_tree, get_commit, get_tag, get_latest_release, get_release_by_tag, get_label]
  - action: list
    risk: low
    tools: [list_branches, list_commits, list_tags, list_releases, list_label, search_code, search_repositories]
  - {action: create, risk: medium, tools: [create_branch]}
  - {action: update, risk: medium, tools: [create_or_update_file, push_files, label_write]}
  - {action: delete, risk: high, tools: [delete_file]}
  - {action: send, risk: high, why: it makes a place that others may read, tools: [create_repository, fork_repository]}

  - {action: view, target: issue, risk: low, tools: [issue_read, get_discussion, get_discussion_comments]}
  - {action: list, target: issue, risk: low, tools: [list_issues, list_issue_types, search_issues, list_discussions, list_discussion_categories]}
  - {action: update, target: issue, risk: medium, tools: [sub_issue_write]}
  - {action: send, target: issue, risk: medium, why: it posts text for others to read, tools: [issue_write, add_issue_comment]}

  - {action: view, target: pull-request, risk: low, tools: [pull_request_read]}
  - {action: list, target: pull-request, risk: low, tools: [list_pull_requests, search_pull_requests]}
  - {action: update, target: pull-request, risk: medium, tools: [update_pull_request_branch]}
  - {action: update, target: pull-request, risk: high, tools: [merge_pull_request]}
  - action: send
    target: pull-request
    risk: medium
    why: it posts text for others to read
    tools: [create_pull_request, update_pull_request, add_comment_to_pending_review]
  - {action: send, target: pull-request, risk: high, why: it can approve a pull request, tools: [pull_request_review_write]}
  - action: run
    target: pull-request
    risk: high
    why: it sets another agent to work
    tools: [assign_copilot_to_issue, request_copilot_review, create_pull_request_with_copilot]

  - action: view
    target: workflow
    risk: low
    tools: [actions_get, get_job_logs, get_workflow_run, get_workflow_run_logs, get_workflow_run_usage, download_workflow_run_artifact]
  - action: list
    target: workflow
    risk: low
    tools: [actions_list, list_workflows, list_workflow_runs, list_workflow_jobs, list_workflow_run_artifacts]
  - action: run
    target: workflow
    risk: high
    tools: [actions_run_trigger, run_workflow, rerun_workflow_run, rerun_failed_jobs, cancel_workflow_run]
  - {action: delete, target: workflow, risk: high, tools: [delete_workflow_run_logs]}

  - {action: view, target: advisory, risk: low, tools: [get_global_security_advisory, list_global_security_advisories]}
  - action: view
    target: advisory
    risk: medium
    why: it shows faults that are not public
    tools: [get_code_scanning_alert, list_code_scanning_alerts, get_dependabot_alert, list_dependabot_alerts,
      list_repository_security_advisories, list_org_repository_security_advisories]
  - action: view
    target: advisory
    risk: high
    why: it shows leaked secrets
    tools: [get_secret_scanning_alert, list_secret_scanning_alerts]

  - action: view
    target: project
    risk: low
    tools: [projects_get, projects_list, get_project, get_project_field, get_project_item, list_projects, list_project_fields, list_project_items]
  - {action: update, target: project, risk: medium, tools: [projects_write, add_project_item, update_project_item]}
  - {action: delete, target: project, risk: medium, tools: [delete_project_item]}

  - {action: view, target: gist, risk: low, tools: [get_gist, list_gists]}
  - {action: send, target: gist, risk: high, why: anyone with the link can read a gist, tools: [create_gist, update_gist]}

  - action: view
    target: account
    risk: low
    tools: [get_me, get_teams, get_team_members, search_users, search_orgs, list_starred_repositories, list_notifications,
      get_notification_details, get_copilot_space, list_copilot_spaces, github_support_docs_search]
  - action: update
    target: account
    risk: medium
    tools: [star_repository, unstar_repository, dismiss_notification, mark_all_notifications_read,
      manage_notification_subscription, manage_repository_notification_subscription]
