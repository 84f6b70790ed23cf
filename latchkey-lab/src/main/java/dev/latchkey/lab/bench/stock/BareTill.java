package dev.latchkey.lab.bench.stock;

import io.lettuce.core.ScriptOutputType;
import java.util.concurrent.CompletionStage;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The least that can sell without overselling: one script call for each order, which checks and lowers a number. */
final class BareTill implements Till.Async {
    private final StockKey stock;
    private final String digest;

    BareTill(String url, long units) {
        stock = new StockKey(url, units);
        digest = stock.connection
                .sync()
                .scriptLoad(RedisScript.of(new ClassPathResource("decrement.lua", BareTill.class))
                        .getScriptAsString());
    }

    @Override
    public boolean buy() {
        return stock.connection.sync().<Boolean>evalsha(digest, ScriptOutputType.BOOLEAN, stock.name);
    }

    @Override
    public CompletionStage<Boolean> buyAsync() {
        return stock.connection.async().evalsha(digest, ScriptOutputType.BOOLEAN, stock.name);
    }

    @Override
    public long sold() {
        return stock.sold();
    }

    @Override
    public void close() {
        stock.close();
    }
}
