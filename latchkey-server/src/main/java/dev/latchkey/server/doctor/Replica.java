package dev.latchkey.server.doctor;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A replica as its primary reports it. */
record Replica(String host, int port, boolean online, long lagSeconds) {
    static List<Replica> of(Node primary) {
        List<Replica> replicas = new ArrayList<>();
        while (primary.info("slave" + replicas.size()).isPresent()) {
            Map<String, String> fields = new HashMap<>();
            for (String field : primary.info("slave" + replicas.size()).get().split(",", -1)) {
                String[] pair = field.split("=", 2);
                fields.put(pair[0], pair[pair.length - 1]);
            }
            replicas.add(new Replica(
                    fields.getOrDefault("ip", ""),
                    Integer.parseInt(fields.getOrDefault("port", "0")),
                    "online".equals(fields.get("state")),
                    Long.parseLong(fields.getOrDefault("lag", "0"))));
        }
        return replicas;
    }
}
