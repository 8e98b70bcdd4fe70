/* The defaults that a site or a batch system sets. These return NULL, or a complaint to be freed.
 */
#ifndef YOD_SITE_H
#define YOD_SITE_H

#include <stdint.h>

/* From YOD_DEFAULT_MODE in the file $CNW_XT_CONF, or else in /etc/xt.conf; or else 1. */
char *site_default_mode(uint32_t *ranks_per_node);

/* From $YOD_TIME_LIMIT, or else 0. */
char *site_time_limit(uint32_t *seconds);

#endif
