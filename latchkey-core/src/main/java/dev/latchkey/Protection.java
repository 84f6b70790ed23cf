package dev.latchkey;

import java.util.List;

/**
 * Which of its protections a client is working without, as it last saw its servers.
 *
 * @param unreplicated the primaries that have had replicas, and whose writes now count without any
 * @param missing one sentence for each protection that a server's rights or settings rule out, with the cure
 */
public record Protection(List<String> unreplicated, List<String> missing) {}
