import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;

/** Takes a key, then pairs of an address and a JSON body. Prints each answer. The last body is sent in chunks. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        for (int i = 1; i < arguments.length; i += 2) {
            byte[] body = arguments[i + 1].getBytes();
            HttpRequest request = HttpRequest.newBuilder(URI.create(arguments[i]))
                .header("Authorization", "Bearer " + arguments[0])
                .POST(i + 2 < arguments.length
                    ? BodyPublishers.ofByteArray(body)
                    : BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))
                .build();
            System.out.println(client.send(request, BodyHandlers.ofString()).body());
        }
    }
}
