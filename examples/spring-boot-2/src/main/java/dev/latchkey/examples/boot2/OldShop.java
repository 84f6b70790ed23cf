package dev.latchkey.examples.boot2;

import dev.latchkey.Latchkey;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** All that an application needs: one bean, which Spring closes at shutdown. */
@SpringBootApplication
public class OldShop {
    public static void main(String[] args) {
        SpringApplication.run(OldShop.class, args);
    }

    @Bean
    Latchkey latchkey(@Value("${spring.redis.url}") String url) {
        return Latchkey.connect(url);
    }
}
