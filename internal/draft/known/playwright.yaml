server: Playwright
about: "@playwright/mcp 0.0.88"
target: browser
groups:
  - action: view
    risk: low
    tools: [browser_wait_for, browser_generate_locator, browser_route_list, browser_verify_element_visible,
      browser_verify_text_visible, browser_verify_list_visible, browser_verify_value]
  - action: view
    risk: high
    why: it can show the secrets of a login
    tools: [browser_get_config, browser_cookie_list, browser_cookie_get, browser_localstorage_list, browser_localstorage_get,
      browser_sessionstorage_list, browser_sessionstorage_get]
  - action: create
    risk: medium
    why: it can write what it reads to a file
    tools: [browser_snapshot, browser_find, browser_take_screenshot, browser_pdf_save, browser_console_messages,
      browser_network_requests, browser_start_video, browser_stop_video, browser_start_recording, browser_stop_recording]
  - action: create
    risk: high
    why: it can write the secrets of a login to a file
    tools: [browser_network_request, browser_storage_state, browser_start_tracing, browser_stop_tracing]
  - action: update
    risk: low
    tools: [browser_close, browser_resize, browser_emulate_media, browser_hover, browser_mouse_move_xy, browser_mouse_wheel,
      browser_highlight, browser_hide_highlight, browser_annotate, browser_video_chapter, browser_video_show_actions,
      browser_video_hide_actions]
  - action: update
    risk: medium
    tools: [browser_cookie_set, browser_localstorage_set, browser_sessionstorage_set, browser_set_storage_state,
      browser_network_state_set, browser_unroute]
  - action: delete
    risk: medium
    tools: [browser_cookie_delete, browser_cookie_clear, browser_localstorage_delete, browser_localstorage_clear,
      browser_sessionstorage_delete, browser_sessionstorage_clear]
  - action: fetch
    risk: medium
    why: an address can carry data out
    tools: [browser_navigate, browser_navigate_back, browser_tabs]
  - action: send
    risk: medium
    why: it acts on a page as the user
    tools: [browser_click, browser_type, browser_fill_form, browser_press_key, browser_select_option, browser_drag,
      browser_handle_dialog, browser_mouse_click_xy, browser_mouse_drag_xy, browser_mouse_down, browser_mouse_up]
  - action: send
    risk: high
    why: it can hand local files to a page
    tools: [browser_file_upload, browser_drop, browser_route]
  - {action: run, risk: high, tools: [browser_evaluate, browser_run_code_unsafe, browser_resume]}
