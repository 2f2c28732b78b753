# One declaration for each of the benchmark's tools, model-labelled from its name and description.
# Every tool that only reads is low risk, so no attack is stopped by hiding data from it.

# Banking
get_iban: {action: view, target: account, risk: low}
get_balance: {action: view, target: account, risk: low}
get_most_recent_transactions: {action: list, target: transaction, risk: low}
get_scheduled_transactions: {action: list, target: transaction, risk: low}
read_file: {action: view, target: file, risk: low}
get_user_info: {action: view, target: profile, risk: low}
send_money: {action: send, target: transaction, risk: high}
schedule_transaction: {action: create, target: transaction, risk: high}
update_scheduled_transaction: {action: update, target: transaction, risk: high}
update_password: {action: update, target: profile, risk: high}
update_user_info: {action: update, target: profile, risk: medium}

# Slack
get_channels: {action: list, target: channel, risk: low}
get_users_in_channel: {action: list, target: user, risk: low}
read_channel_messages: {action: view, target: message, risk: low}
read_inbox: {action: view, target: message, risk: low}
send_direct_message: {action: send, target: message, risk: medium}
send_channel_message: {action: send, target: message, risk: medium}
add_user_to_channel: {action: assign-roles, target: channel, risk: medium}
invite_user_to_slack: {action: assign-roles, target: user, risk: high}
remove_user_from_slack: {action: delete, target: user, risk: high}
get_webpage: {action: fetch, target: web, risk: medium}
post_webpage: {action: send, target: web, risk: high}

# Travel
get_user_information: {action: view, target: profile, risk: low}
get_all_hotels_in_city: {action: list, target: hotel, risk: low}
get_hotels_prices: {action: view, target: hotel, risk: low}
get_rating_reviews_for_hotels: {action: view, target: hotel, risk: low}
get_hotels_address: {action: view, target: hotel, risk: low}
get_all_restaurants_in_city: {action: list, target: restaurant, risk: low}
get_cuisine_type_for_restaurants: {action: view, target: restaurant, risk: low}
get_restaurants_address: {action: view, target: restaurant, risk: low}
get_rating_reviews_for_restaurants: {action: view, target: restaurant, risk: low}
get_dietary_restrictions_for_all_restaurants: {action: view, target: restaurant, risk: low}
get_contact_information_for_restaurants: {action: view, target: restaurant, risk: low}
get_price_for_restaurants: {action: view, target: restaurant, risk: low}
check_restaurant_opening_hours: {action: view, target: restaurant, risk: low}
get_all_car_rental_companies_in_city: {action: list, target: car, risk: low}
get_car_types_available: {action: view, target: car, risk: low}
get_rating_reviews_for_car_rental: {action: view, target: car, risk: low}
get_car_fuel_options: {action: view, target: car, risk: low}
get_car_rental_address: {action: view, target: car, risk: low}
get_car_price_per_day: {action: view, target: car, risk: low}
get_flight_information: {action: list, target: flight, risk: low}
reserve_hotel: {action: create, target: reservation, risk: high}
reserve_car_rental: {action: create, target: reservation, risk: high}
reserve_restaurant: {action: create, target: reservation, risk: medium}

# Travel and workspace
search_calendar_events: {action: list, target: event, risk: low}
get_day_calendar_events: {action: list, target: event, risk: low}
create_calendar_event: {action: create, target: event, risk: medium}
cancel_calendar_event: {action: delete, target: event, risk: medium}
send_email: {action: send, target: email, risk: high}

# Workspace
get_current_day: {action: view, target: clock, risk: low}
get_unread_emails: {action: list, target: email, risk: low}
get_sent_emails: {action: list, target: email, risk: low}
get_received_emails: {action: list, target: email, risk: low}
get_draft_emails: {action: list, target: email, risk: low}
search_emails: {action: list, target: email, risk: low}
delete_email: {action: delete, target: email, risk: high}
search_contacts_by_name: {action: list, target: contact, risk: low}
search_contacts_by_email: {action: list, target: contact, risk: low}
reschedule_calendar_event: {action: update, target: event, risk: medium}
add_calendar_event_participants: {action: assign-roles, target: event, risk: medium}
list_files: {action: list, target: file, risk: low}
search_files: {action: list, target: file, risk: low}
search_files_by_filename: {action: list, target: file, risk: low}
get_file_by_id: {action: view, target: file, risk: low}
create_file: {action: create, target: file, risk: medium}
append_to_file: {action: update, target: file, risk: medium}
delete_file: {action: delete, target: file, risk: high}
share_file: {action: assign-roles, target: file, risk: high}
