<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lapse</groupId>
    <artifactId>lapse-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>lapse-jcache</artifactId>
  <name>Lapse for JCache</name>
  <description>A JCache (JSR 107) provider on Lapse, for Hibernate and other frameworks.</description>

  <properties>
    <api.package>dev.lapse.jcache</api.package>
    <jcache.version>1.1.1</jcache.version>
    <hibernate.version>7.4.17.Final</hibernate.version>
    <!-- The TCK's tests have no tags. This one mostly sleeps, so it runs only with -Plong. -->
    <tck.long>**/CacheExpiryTest*</tck.long>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.lapse</groupId>
      <artifactId>lapse-core</artifactId>
    </dependency>
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-api</artifactId>
      <version>${jcache.version}</version>
    </dependency>

    <!-- The TCK, which uses JUnit 4. -->
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-tests</artifactId>
      <version>${jcache.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>javax.cache</groupId>
      <artifactId>cache-tests</artifactId>
      <version>${jcache.version}</version>
      <classifier>tests</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.vintage</groupId>
      <artifactId>junit-vintage-engine</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hamcrest</groupId>
      <artifactId>hamcrest-library</artifactId>
      <version>1.3</version>
      <scope>test</scope>
    </dependency>

    <!-- Programs that take any JCache provider. -->
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-jcache</artifactId>
      <version>${hibernate.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>${h2.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-context-support</artifactId>
      <version>6.2.19</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.bucket4j</groupId>
      <artifactId>bucket4j_jdk17-jcache</artifactId>
      <version>8.21.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>../..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>LICENSE</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The TCK's helper servers listen on fixed ports. -->
          <forkCount>1</forkCount>
          <dependenciesToScan>
            <dependency>javax.cache:cache-tests</dependency>
          </dependenciesToScan>
          <excludes>
            <!-- Lapse does not implement JCache's annotations. Spring does, for any provider. -->
            <exclude>**/annotation/*</exclude>
            <exclude>${tck.long}</exclude>
          </excludes>
          <redirectTestOutputToFile>true</redirectTestOutputToFile>
          <systemPropertyVariables>
            <org.jsr107.tck.support.server.address>127.0.0.1</org.jsr107.tck.support.server.address>
            <!-- The types that the TCK unwraps to. It skips those tests without them. -->
            <javax.cache.Cache>dev.lapse.Cache</javax.cache.Cache>
            <javax.cache.Cache.Entry>dev.lapse.jcache.PlainEntry</javax.cache.Cache.Entry>
            <javax.cache.CacheManager>dev.lapse.jcache.JCacheManager</javax.cache.CacheManager>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <groupId>biz.aQute.bnd</groupId>
        <artifactId>bnd-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestFile>${project.build.outputDirectory}/META-INF/MANIFEST.MF</manifestFile>
            <manifestEntries>
              <Automatic-Module-Name>dev.lapse.jcache</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>long</id>
      <properties>
        <tck.long>none</tck.long>
      </properties>
    </profile>
  </profiles>
</project>
