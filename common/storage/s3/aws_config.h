/* Amazon's own way to configure a client: AWS_* variables, ~/.aws/credentials and ~/.aws/config. */
#pragma once

#include "base/arena.h"

/* Each may be NULL. */
struct aws_config {
    const char *endpoint, *region, *addressing_style, *ca_bundle;
    const char *key_id, *secret_key, *session_token;
    const char *problem; /* why there is no key */
};

/* Variables beat the profile's entries. Fails for an unreadable file or an unknown profile. */
int aws_config_load(struct aws_config *config, struct arena *arena, struct err *err);
