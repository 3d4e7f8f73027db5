package library;

import static org.springframework.data.cassandra.core.query.Criteria.where;

import com.datastax.oss.driver.api.core.config.*;
import java.math.BigDecimal;
import java.time.*;
import java.util.*;
import java.util.function.Supplier;
import org.springframework.context.annotation.*;
import org.springframework.dao.*;
import org.springframework.data.annotation.*;
import org.springframework.data.cassandra.config.*;
import org.springframework.data.cassandra.core.*;
import org.springframework.data.cassandra.core.cql.*;
import org.springframework.data.cassandra.core.cql.keyspace.CreateKeyspaceSpecification;
import org.springframework.data.cassandra.core.mapping.*;
import org.springframework.data.cassandra.core.query.*;
import org.springframework.data.cassandra.core.query.Query;
import org.springframework.data.cassandra.repository.*;
import org.springframework.data.cassandra.repository.config.EnableCassandraRepositories;
import org.springframework.data.domain.*;

/** A lending library on Spring Data Cassandra, which derives the schema and the queries. It prints what it sees. */
public class Library {
  @UserDefinedType
  public record Publisher(String name, int founded) {}

  @Tuple
  public record Shelf(@Element(0) String room, @Element(1) Integer position) {}

  @Table
  public record Book(
      @Id String isbn,
      @Version Long version,
      @Indexed String author,
      @SaiIndexed(caseSensitive = false) String title,
      BigDecimal price,
      Set<String> tags,
      Publisher publisher,
      Shelf shelf) {}

  @Table
  public record Loan(
      @PrimaryKeyColumn(ordinal = 0, type = PrimaryKeyType.PARTITIONED) String reader,
      @PrimaryKeyColumn(ordinal = 1, ordering = Ordering.DESCENDING) LocalDate day,
      String isbn) {}

  public interface Books extends CassandraRepository<Book, String> {
    List<Book> findByAuthor(String author);

    List<Book> findByTitle(String title);

    @AllowFiltering
    List<Book> findByTagsContaining(String tag);
  }

  public interface Loans extends MapIdCassandraRepository<Loan> {
    Slice<Loan> findByReader(String reader, Pageable page);

    Loan findFirstByReaderOrderByDayAsc(String reader);

    long countByReader(String reader);

    void deleteByReaderAndDayBefore(String reader, LocalDate day);
  }

  @Configuration
  @EnableCassandraRepositories(considerNestedRepositories = true, basePackages = "library")
  public static class Settings extends AbstractCassandraConfiguration {
    @Override
    protected String getContactPoints() {
      return System.getProperty("host");
    }

    @Override
    protected int getPort() {
      return Integer.getInteger("port");
    }

    @Override
    protected String getKeyspaceName() {
      return System.getProperty("keyspace");
    }

    @Override
    protected List<CreateKeyspaceSpecification> getKeyspaceCreations() {
      return List.of(CreateKeyspaceSpecification.createKeyspace(getKeyspaceName()).withSimpleReplication(1));
    }

    @Override
    public SchemaAction getSchemaAction() {
      return SchemaAction.CREATE_IF_NOT_EXISTS;
    }

    /** The driver's defaults would pause a second after each schema change, and two at the end. */
    @Override
    protected SessionBuilderConfigurer getSessionBuilderConfigurer() {
      return builder ->
          builder.withConfigLoader(
              DriverConfigLoader.programmaticBuilder()
                  .withDuration(DefaultDriverOption.METADATA_SCHEMA_WINDOW, Duration.ofMillis(10))
                  .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(30))
                  .withInt(DefaultDriverOption.NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
                  .withInt(DefaultDriverOption.NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0)
                  .build());
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    try (var context = new AnnotationConfigApplicationContext(Settings.class)) {
      var template = context.getBean(CassandraOperations.class);
      catalogue(context.getBean(Books.class), template);
      lend(context.getBean(Loans.class), template);
    }
  }

  static void catalogue(Books books, CassandraOperations template) throws InterruptedException {
    var first = books.save(book("1", "Austen", "Pride", "novel"));
    books.saveAll(List.of(book("2", "Austen", "Emma", "novel"), book("3", "Darwin", "Origin", "science")));
    show("book", books.findById("1").orElseThrow());
    show("byAuthor", isbns(onceIndexed(() -> books.findByAuthor("Austen"))));
    show("byTitle", isbns(onceIndexed(() -> books.findByTitle("EMMA"))));
    show("byTag", isbns(books.findByTagsContaining("science")));
    show("byIds", isbns(books.findAllById(List.of("1", "3", "9"))));
    show("version", books.save(first).version());
    try {
      books.save(first);
    } catch (OptimisticLockingFailureException expected) {
      show("staleSave", "refused");
    }
    template.update(Query.query(where("isbn").is("3")), Update.empty().addTo("tags").append("biology"), Book.class);
    show("tags", books.findById("3").orElseThrow().tags());
    books.deleteById("2");
    show("afterDelete", List.of(books.count(), books.existsById("2"), isbns(books.findByAuthor("Austen"))));
  }

  static void lend(Loans loans, CassandraOperations template) {
    var batch = template.batchOps();
    for (int day = 1; day <= 5; day++) batch.insert(new Loan("r", LocalDate.of(2024, 1, day), "b" + day));
    batch.execute();
    var pages = new ArrayList<List<String>>();
    for (Pageable page = CassandraPageRequest.first(2); page.isPaged(); ) {
      var slice = loans.findByReader("r", page);
      pages.add(slice.map(Loan::isbn).toList());
      page = slice.nextPageable();
    }
    show("pages", pages);
    show("oldest", loans.findFirstByReaderOrderByDayAsc("r").day());
    loans.deleteByReaderAndDayBefore("r", LocalDate.of(2024, 1, 3));
    show("loans", loans.countByReader("r"));
    var once = InsertOptions.builder().withIfNotExists().ttl(Duration.ofHours(1)).build();
    var loan = new Loan("s", LocalDate.EPOCH, "1");
    show("once", List.of(template.insert(loan, once).wasApplied(), template.insert(loan, once).wasApplied()));
    loans.deleteAll();
    show("truncated", loans.count());
  }

  /** A new index refuses reads until it is built. */
  static List<Book> onceIndexed(Supplier<List<Book>> read) throws InterruptedException {
    for (int attempt = 1; attempt < 100; attempt++) {
      try {
        return read.get();
      } catch (DataAccessException notYet) {
        Thread.sleep(100);
      }
    }
    return read.get();
  }

  static Book book(String isbn, String author, String title, String tag) {
    var publisher = new Publisher("Murray", 1768);
    return new Book(isbn, null, author, title, new BigDecimal("9.50"), Set.of(tag), publisher, new Shelf("east", 4));
  }

  static List<String> isbns(List<Book> books) {
    return books.stream().map(Book::isbn).sorted().toList();
  }

  static void show(String name, Object value) {
    System.out.println(name + "=" + value);
  }
}
