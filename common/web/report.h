/* A job's page as one HTML file that asks for nothing else. */
#pragma once

#include <jansson.h>

#include "base/buf.h"

#define WEB_REPORT_START "<!doctype html>\n<!-- weft report -->\n"

/* A report is the head, one JSON value (`Report` in pages/types.d.ts), and the tail. */
void web_report_head(struct buf *out);
void web_report_tail(struct buf *out);
/* Appends `json` so that no text in it can end the element around it. Takes over `json`. */
void web_report_json(struct buf *out, json_t *json);
