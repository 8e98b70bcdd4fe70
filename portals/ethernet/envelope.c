/*
 * The seal is Aumasson and Bernstein's SipHash-2-4. The QK has no library to take it from, and with
 * one source for all, no kernel has a faster one than another.
 */
#include "portals/ethernet/envelope.h"

#define WORD_DIGITS 16

struct sip {
    uint64_t v0, v1, v2, v3;
};

PTL_ALWAYS_INLINE uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

PTL_ALWAYS_INLINE void sip_round(struct sip *s)
{
    s->v0 += s->v1;
    s->v2 += s->v3;
    s->v1 = rotate(s->v1, 13) ^ s->v0;
    s->v3 = rotate(s->v3, 16) ^ s->v2;
    s->v0 = rotate(s->v0, 32) + s->v3;
    s->v2 += s->v1;
    s->v1 = rotate(s->v1, 17) ^ s->v2;
    s->v3 = rotate(s->v3, 21) ^ s->v0;
    s->v2 = rotate(s->v2, 32);
}

PTL_ALWAYS_INLINE void sip_absorb(struct sip *s, uint64_t word)
{
    s->v3 ^= word;
    sip_round(s);
    sip_round(s);
    s->v0 ^= word;
}

uint64_t key_hash(const struct machine_key *key, const void *bytes, size_t length)
{
    const uint64_t k0 = key->halves[0], k1 = key->halves[1];
    struct sip s = {k0 ^ 0x736f6d6570736575, k1 ^ 0x646f72616e646f6d, k0 ^ 0x6c7967656e657261,
                    k1 ^ 0x7465646279746573};
    const uint8_t *next = bytes;
    uint64_t last = (uint64_t)length << 56;

    for (uint64_t word; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        sip_absorb(&s, word);
    }
    for (size_t i = 0; i < length; i++)
        last |= (uint64_t)next[i] << 8 * i;
    sip_absorb(&s, last);
    s.v2 ^= 0xff;
    for (int i = 0; i < 4; i++)
        sip_round(&s);
    return s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}

bool read_hexadecimal(const char *text, uint64_t *word)
{
    *word = 0;
    for (int i = 0; i < WORD_DIGITS; i++) {
        char digit = text[i];

        if (digit >= '0' && digit <= '9')
            *word = *word << 4 | (digit - '0');
        else if (digit >= 'a' && digit <= 'f')
            *word = *word << 4 | (digit - 'a' + 10);
        else
            return false;
    }
    return true;
}

bool key_read(const char *text, struct machine_key *key)
{
    return read_hexadecimal(text, &key->halves[0]) &&
           read_hexadecimal(text + WORD_DIGITS, &key->halves[1]);
}

static uint64_t seal_of(const struct machine_key *key, const struct datagram *datagram, size_t size)
{
    const size_t skipped = sizeof datagram->envelope.seal;

    return key_hash(key, (const uint8_t *)datagram + skipped, size - skipped);
}

size_t envelope_seal(const struct machine_key *key, struct datagram *datagram, size_t body_bytes)
{
    size_t size = sizeof datagram->envelope + body_bytes;

    datagram->envelope.version = ENVELOPE_VERSION;
    datagram->envelope.seal = seal_of(key, datagram, size);
    return size;
}

static bool suits_kind(const struct datagram *datagram, size_t body_bytes)
{
    switch (datagram->envelope.kind) {
    case ENVELOPE_PACKET:
        return body_bytes >= sizeof datagram->packet &&
               body_bytes - sizeof datagram->packet == datagram->packet.length;
    case ENVELOPE_CALL:
        return body_bytes == sizeof datagram->call && datagram->call.nid < ETHERNET_MOST_NODES;
    case ENVELOPE_ANSWER:
        return body_bytes == sizeof datagram->answer;
    default:
        return datagram->envelope.kind == ENVELOPE_GREETING && body_bytes == 0;
    }
}

bool envelope_is_sound(const struct machine_key *key, const struct datagram *datagram, size_t size)
{
    return size >= sizeof datagram->envelope && size <= sizeof *datagram &&
           datagram->envelope.version == ENVELOPE_VERSION &&
           suits_kind(datagram, size - sizeof datagram->envelope) &&
           datagram->envelope.seal == seal_of(key, datagram, size);
}
