server: secure-filesystem-server
about: "@modelcontextprotocol/server-filesystem 2026.8.31"
target: file
groups:
  - {action: view, risk: low, tools: [read_file, read_text_file, read_media_file, read_multiple_files, get_file_info]}
  - {action: list, risk: low, tools: [list_directory, list_directory_with_sizes, directory_tree, search_files, list_allowed_directories]}
  - {action: create, risk: medium, tools: [create_directory]}
  - {action: update, risk: medium, tools: [write_file, edit_file, move_file]}
