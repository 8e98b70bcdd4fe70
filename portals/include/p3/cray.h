/* The constants that only Cray's dialect has. They are macros because its programs test for them.
 */
#ifndef P3_CRAY_H
#define P3_CRAY_H

/* Results. Only PTL_IFACE_DUP and PTL_EQ_IN_USE are ever returned. */
#define PTL_NAL_FAILED      25
#define PTL_IFACE_DUP       26 /* the interface was open already, and the handle is good */
#define PTL_VAL_FAILED      27
#define PTL_NOT_IMPLEMENTED 28
#define PTL_NO_ACK          29
#define PTL_EQ_IN_USE       30 /* an operation under way still owes the queue an event */
#define PTL_PID_IN_USE      31
#define PTL_INV_EQ_SIZE     32
#define PTL_AGAIN           33

/* Kinds of event that no call here causes. */
#define PTL_EVENT_CGETPUT_START 12
#define PTL_EVENT_CGETPUT_END   13
#define PTL_EVENT_GETADD_END    14

#define PTL_MD_EVENT_AUTO_UNLINK_ENABLE    0x0200 /* log an automatic removal */
#define PTL_MD_EVENT_MANUAL_UNLINK_ENABLE  0x0400 /* log PtlMDUnlink */
#define PTL_MD_FLAG_AUTO_UNLINK            0x0800 /* the same as PTL_UNLINK */
#define PTL_MD_LUSTRE_COMPLETION_SEMANTICS 0x1000 /* log PtlMDUnlink and PtlMEUnlink */
#define PTL_MD_LOCAL_ALIGN8                0x2000 /* round the descriptor's own offset up to 8 */
#define PTL_MD_PHYS                        0x4000 /* for kernels, so always refused */

/* Every selector but the kernel's names the one interface. yod chooses its mode. */
#define IFACE_FROM_BRIDGE_AND_NALID(bridge, network) ((bridge) << 8 | (network))
#define NALID_FROM_IFACE(interface)                  ((interface) & 0xff)

#define PTL_BRIDGE_QK               1
#define PTL_BRIDGE_UK               2
#define PTL_BRIDGE_K                3
#define PTL_IFACE_SS                1
#define PTL_IFACE_SS_ACCEL          2
#define CRAY_QK_NAL                 IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_QK, PTL_IFACE_SS)
#define CRAY_USER_NAL               IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_UK, PTL_IFACE_SS)
#define CRAY_UK_SSNAL               CRAY_USER_NAL
#define CRAY_KERN_NAL               IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_K, PTL_IFACE_SS)
#define CRAY_ACCEL                  IFACE_FROM_BRIDGE_AND_NALID(PTL_BRIDGE_QK, PTL_IFACE_SS_ACCEL)
#define ACCEL_PTLS_PID_SPACE_OFFSET 0

/* For PtlNIDebug. */
#define PTL_DEBUG_DROP   0x1
#define PTL_DEBUG_NI_ALL 0xffff
#define PTL_DEBUG_ALL    0xffffffff

#endif
