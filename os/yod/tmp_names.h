/* Which names in /tmp are the service node's, and which the job's nodes have taken for their own.
 */
#ifndef YOD_TMP_NAMES_H
#define YOD_TMP_NAMES_H

/* Notes what /tmp holds. Those names stay the service node's, even if the job removes them. */
void tmp_names_start(void);

/* Tells the user if a node's /tmp was full, and of any files that the job left in one. */
void tmp_names_finish(void);

#endif
