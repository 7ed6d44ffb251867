/* Talking to systemd. */
#pragma once

/* Lets `systemctl start` return. Does nothing outside a service of Type=notify. */
void service_manager_tell_ready(void);
